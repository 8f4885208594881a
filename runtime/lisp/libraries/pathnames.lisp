;;;; Pathnames: Unix file names, and their parts.

(%defrecord pathname
  %pathname-text
  %pathname-directory
  %pathname-name
  %pathname-type
  %pathname-version)

(defvar *default-pathname-defaults* (pathname "") "What relative pathnames are merged with.")

(defun namestring (designator)
  "Return the file name that a pathname, a string or a file stream stands for."
  (cond ((pathnamep designator) (%pathname-text designator))
        ((stringp designator) (%simple designator))
        ((typep designator 'file-stream) (%stream-target designator))
        (t (%type-error designator '(or string pathname file-stream)))))

(defconstant %special-parts '((:wild . "*") (:wild-inferiors . "**") (:up . "..") (:back . "..")))

(defun pathname (designator)
  "Return the pathname that DESIGNATOR stands for."
  (if (pathnamep designator)
      designator
      (let* ((text (copy-seq (namestring designator)))
             (folder (%folder-of text))
             (file (%from text (%size folder)))
             (dot (and (> (%size file) 1) (%scan "." file (%size file) 1))))
        (flet ((part (name) (or (car (rassoc name %special-parts :test #'equal)) name)))
          (%make 'pathname text (%directory-list folder #'part)
                 (and (> (%size file) 0) (part (subseq file 0 dot)))
                 (and dot (part (%from file (+ dot 1))))
                 :newest)))))

(defun %directory-list (folder part)
  (let ((parts (mapcar part (%split folder "/" t))))
    (cond ((%starts-with-p "/" folder) (cons :absolute parts))
          ((%starts-with-p "~/" folder) (list* :absolute :home (rest parts)))
          (parts (cons :relative parts)))))

(defun parse-namestring (thing &optional host defaults &key (start 0) end junk-allowed)
  "Return the pathname that THING stands for, and where its name ended."
  (if (stringp thing)
      (values (pathname (subseq thing start end)) (or end (length thing)))
      (values (pathname thing) start)))

(defun %folder-of (path)
  (%slice path 0 (+ (or (%scan "/" path (%size path) 0) -1) 1)))

(defun directory-namestring (pathname)
  "Return the part of PATHNAME up to its last slash."
  (%folder-of (namestring pathname)))

(defun file-namestring (pathname)
  "Return the part of PATHNAME after its last slash."
  (%from (namestring pathname) (%size (directory-namestring pathname))))

(%deffamily ({name} {part})
    ((pathname-directory ":ABSOLUTE or :RELATIVE, followed by the names of the folders")
     (pathname-name "the name of the file, without its type")
     (pathname-type "what follows the last dot in the name of the file"))
  (defun {name} (pathname &key case)
    "Return {part}."
    (%{name} (pathname pathname))))

(defun pathname-version (pathname)
  "Return the version, which Unix makes no use of."
  (%pathname-version (pathname pathname)))

(defun pathname-host (pathname &key case) "Return NIL: Unix has none." (not (pathname pathname)))
(defun pathname-device (pathname &key case) "Return NIL: Unix has none." (not (pathname pathname)))
(defun host-namestring (pathname) "Return the empty string." (and (pathname pathname) ""))

(defun make-pathname (&key defaults host device case
                        (directory (and defaults (pathname-directory defaults)))
                        (name (and defaults (pathname-name defaults)))
                        (type (and defaults (pathname-type defaults)))
                        (version (and defaults (pathname-version defaults))))
  "Return a pathname with the given parts."
  (flet ((spell (part)
           (and part (not (eq part :unspecific))
                (or (cdr (assoc part %special-parts)) (%check part stringp string)))))
    (let* ((directory (cond ((listp directory) directory)
                            ((eq directory :wild) '(:absolute :wild-inferiors))
                            (t (list :absolute directory))))
           (home-p (eq (second directory) :home)))
      (%make 'pathname
             (format nil "~:[~;~~~]~:[~;/~]~{~a/~}~@[~a~]~@[.~a~]"
                     home-p (eq (first directory) :absolute)
                     (mapcar #'spell (nthcdr (if home-p 2 1) directory)) (spell name) (spell type))
             directory name type version))))

(defun merge-pathnames (pathname &optional (defaults *default-pathname-defaults*) (version :newest))
  "Return PATHNAME with the parts that it lacks taken from DEFAULTS."
  (let ((own (pathname-directory pathname)) (base (pathname-directory defaults)))
    (make-pathname :directory (if (and base (not (eq (car own) :absolute)))
                                  (append base (cdr own))
                                  own)
                   :name (or (pathname-name pathname) (pathname-name defaults))
                   :type (or (pathname-type pathname) (pathname-type defaults))
                   :version (or (pathname-version pathname)
                                (and (not (pathname-name pathname)) (pathname-version defaults))
                                version))))

(defun enough-namestring (pathname &optional (defaults *default-pathname-defaults*))
  "Return the name of PATHNAME as seen from the folder of DEFAULTS."
  (let ((path (namestring pathname)) (base (directory-namestring defaults)))
    (if (%starts-with-p base path) (%from path (%size base)) path)))

(defun wild-pathname-p (pathname &optional field)
  "Has PATHNAME a wildcard, or has its FIELD?"
  (flet ((wild-p (part)
           (or (%memq part '(:wild :wild-inferiors)) (and (stringp part) (find #\* part)))))
    (loop for (key . parts) in `((:directory ,@(pathname-directory pathname))
                                 (:name ,(pathname-name pathname)) (:type ,(pathname-type pathname))
                                 (:version ,(pathname-version pathname)))
            thereis (and (%memq field (list nil key)) (some #'wild-p parts) t))))

(defun %glob-p (pattern text &optional (i 0) (j 0))
  "Does TEXT from J on match PATTERN from I on?"
  (let ((more-p (< j (%size text))))
    (cond ((eq i (%size pattern)) (not more-p))
          ((eq (%ref pattern i) #\*)
           (or (%glob-p pattern text (+ i 1) j) (and more-p (%glob-p pattern text i (+ j 1)))))
          (t (and more-p (or (eq (%ref pattern i) #\?) (eq (%ref pattern i) (%ref text j)))
                  (%glob-p pattern text (+ i 1) (+ j 1)))))))

(defun pathname-match-p (pathname wildcard)
  "Does PATHNAME match WILDCARD, whose missing parts match anything?"
  (labels ((fits-p (part wanted)
             (or (not wanted) (eq wanted :wild) (eq part wanted)
                 (and (stringp part) (stringp wanted) (%glob-p wanted part))))
           (all-fit-p (parts wanted)
             (cond ((not wanted) (not parts))
                   ((eq (first wanted) :wild-inferiors)
                    (or (all-fit-p parts (rest wanted))
                        (and parts (all-fit-p (rest parts) wanted))))
                   (t (and parts (fits-p (first parts) (first wanted))
                           (all-fit-p (rest parts) (rest wanted)))))))
    (and (fits-p (pathname-name pathname) (pathname-name wildcard))
         (fits-p (pathname-type pathname) (pathname-type wildcard))
         (or (not (pathname-directory wildcard))
             (all-fit-p (pathname-directory pathname) (pathname-directory wildcard))))))

(defun %as-folder (path)
  (if (or (eq (%size path) 0) (%ends-with-p "/" path)) path (%join path "/")))

(defun uiop:ensure-directory-pathname (pathname)
  "Return PATHNAME as the pathname of a folder."
  (pathname (%as-folder (namestring pathname))))

(defun uiop:pathname-directory-pathname (pathname)
  "Return the folder that PATHNAME is in."
  (pathname (directory-namestring pathname)))

(defun uiop:native-namestring (pathname)
  "Like NAMESTRING."
  (namestring pathname))
