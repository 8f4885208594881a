;;;; Pathnames. One is an object that holds a Unix file name; its parts are found on demand.

(defvar *default-pathname-defaults* (pathname "") "What relative pathnames are merged with.")

(defun pathnamep (object)
  "Is OBJECT a pathname?"
  (eq (%kind object) 'pathname))

(defun namestring (designator)
  "Return the file name that a pathname, a string or a file stream stands for."
  (cond ((pathnamep designator) (%ref designator 0))
        ((stringp designator) (string designator))
        ((and (streamp designator) (%stream-file designator)))
        (t (%type-error designator '(or string pathname file-stream)))))

(defun pathname (designator)
  "Return the pathname that DESIGNATOR stands for."
  (if (pathnamep designator) designator (%make 'pathname (namestring designator))))

(defun parse-namestring (string)
  "Return the pathname that STRING stands for."
  (pathname string))

(defun %folder-of (path)
  (let ((end (%size path)))
    (%while (and (> end 0) (not (eq (%ref path (- end 1)) #\/)))
      (setq end (- end 1)))
    (%slice path 0 end)))

(defun directory-namestring (pathname)
  "Return the part of PATHNAME up to its last slash."
  (%folder-of (namestring pathname)))

(defun file-namestring (pathname)
  "Return the part of PATHNAME after its last slash."
  (%from (namestring pathname) (%size (directory-namestring pathname))))

(defun %type-dot (file)
  (let ((dot (position #\. file :from-end t)))
    (and dot (> dot 0) dot)))

(defun pathname-name (pathname)
  "Return the name of the file, without its type."
  (let ((file (file-namestring pathname)))
    (and (plusp (length file)) (subseq file 0 (%type-dot file)))))

(defun pathname-type (pathname)
  "Return what follows the last dot in the name of the file."
  (let ((file (file-namestring pathname)))
    (and (%type-dot file) (subseq file (1+ (%type-dot file))))))

(defun pathname-directory (pathname)
  "Return :ABSOLUTE or :RELATIVE, followed by the names of the folders."
  (let ((folder (directory-namestring pathname)))
    (and (plusp (length folder))
         (cons (if (%starts-with-p "/" folder) :absolute :relative)
               (substitute :up ".." (%split folder '(#\/) t) :test #'equal)))))

(defun make-pathname (&key (defaults "") (directory (pathname-directory defaults))
                        (name (pathname-name defaults)) (type (pathname-type defaults)))
  "Return a pathname with the given parts."
  (flet ((part (it) (case it (:wild "*") (:wild-inferiors "**") ((:up :back) "..") (t it))))
    (let ((directory (if (stringp directory) (list :absolute directory) directory)))
      (pathname (format nil "~:[~;/~]~{~a/~}~@[~a~]~@[.~a~]" (eq (car directory) :absolute)
                        (mapcar #'part (cdr directory)) (part name) (part type))))))

(defun merge-pathnames (pathname &optional (defaults *default-pathname-defaults*))
  "Return PATHNAME with the parts that it lacks taken from DEFAULTS."
  (let ((own (pathname-directory pathname)) (base (pathname-directory defaults)))
    (make-pathname :directory (if (and base (not (eq (car own) :absolute)))
                                  (append base (cdr own))
                                  own)
                   :name (or (pathname-name pathname) (pathname-name defaults))
                   :type (or (pathname-type pathname) (pathname-type defaults)))))

(defun enough-namestring (pathname &optional (defaults *default-pathname-defaults*))
  "Return the name of PATHNAME as seen from the folder of DEFAULTS."
  (let ((path (namestring pathname)) (base (directory-namestring defaults)))
    (if (%starts-with-p base path) (%from path (%size base)) path)))

(defun wild-pathname-p (pathname)
  "Has PATHNAME a wildcard?"
  (and (find #\* (namestring pathname)) t))

(defun %glob-p (pattern text)
  (cond ((not pattern) (not text))
        ((eq (car pattern) #\*)
         (or (%glob-p (cdr pattern) text) (and text (%glob-p pattern (cdr text)))))
        (t (and text (%memq (car pattern) (list #\? (car text)))
                (%glob-p (cdr pattern) (cdr text))))))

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

(defun uiop:getcwd ()
  "Return the working folder. Needs --allow files."
  (pathname (%as-folder (%os "files" "link" "/proc/self/cwd"))))

(defun user-homedir-pathname (&optional host)
  "Return the user's home folder. Needs --allow files."
  (pathname (%as-folder (%os "env" "HOME"))))

(defun uiop:temporary-directory ()
  "Return the folder for temporary files."
  (pathname "/tmp/"))
