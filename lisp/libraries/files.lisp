;;;; Files. All of this needs --allow files.

(defun %path (designator)
  (let ((path (namestring designator)))
    (cond ((%starts-with-p "~/" path) (%join (namestring (user-homedir-pathname)) (%from path 2)))
          ((%starts-with-p "/" path) path)
          (t (%join (directory-namestring *default-pathname-defaults*) path)))))

(defun %file-error (path reason)
  (error '%simple-file-error :pathname (pathname path) :format-control "The file ~s: ~a"
                             :format-arguments (list path reason)))

(defun %file (operation path &rest more)
  (let ((reply (%request %for-ever (list* "files" operation path more))))
    (if (consp reply) (%file-error path (car reply)) reply)))

(defun %file-kind (path)
  "Return :FILE, :FOLDER, :DEVICE or :OTHER, or NIL if there is nothing at PATH."
  (let ((mode (%os-or-nil "files" "mode" path)))
    (when mode
      (let ((type (%floor (%read (%join mode " ")) 4096)))
        (cond ((eq type 8) :file) ((eq type 4) :folder) ((eq type 2) :device) (t :other))))))

(defun %folder-names (folder)
  (let ((names (%os-or-nil "files" "list" (if (eq (%size folder) 0) "." folder))))
    (and names (sort (%split (%reply-text names) (list (code-char 0)) t) #'string<))))

(defun %absolute (path)
  (let ((parts nil)
        (whole (if (%starts-with-p "/" path) path (%join (namestring (uiop:getcwd)) path))))
    (dolist (part (%split whole '(#\/) t))
      (cond ((equal part "..") (pop parts))
            ((not (equal part ".")) (push part parts))))
    (%join "/" (%joined (reverse parts) "/"))))

(defun probe-file (pathname)
  "Return the absolute pathname of the file or folder, or NIL if there is none."
  (let* ((path (%path pathname)) (kind (%file-kind (if (equal path "") "." path))))
    (and kind (pathname (funcall (if (eq kind :folder) '%as-folder 'identity) (%absolute path))))))

(defun truename (pathname)
  "Like PROBE-FILE, but the file must exist."
  (or (probe-file pathname) (%file-error (namestring pathname) "it does not exist")))

(defun directory (pattern &key resolve-symlinks)
  "Return the files and folders that match PATTERN, in which * and **/ are wild."
  (labels ((walk (folder parts)
             (let ((part (car parts)))
               (cond ((or (not parts) (equal part ""))
                      (and (probe-file folder) (list (probe-file folder))))
                     ((equal part "**")
                      (append (walk folder (cdr parts))
                              (loop for name in (%folder-names folder)
                                    unless (%os-or-nil "files" "link" (%join folder name))
                                      append (walk (%join folder name "/") parts))))
                     (t (loop for name in (if (find #\* part) (%folder-names folder) (list part))
                              when (or (equal part "*.*") (%glob-p (%listed part) (%listed name)))
                                append (walk (%join folder name (if (cdr parts) "/" ""))
                                             (cdr parts))))))))
    (sort (walk "/" (%split (%join (%from (%absolute (%path pattern)) 1)
                                   (if (%ends-with-p "/" (%path pattern)) "/" ""))
                            '(#\/)))
          #'string< :key #'namestring)))

(defun delete-file (pathname)
  "Delete the file, and return true."
  (%file "delete" (%path pathname))
  t)

(defun ensure-directories-exist (pathname &key verbose)
  "Make the folders that PATHNAME lies in. The second value says whether any was missing."
  (let* ((folder (%folder-of (%path pathname)))
         (missing (and (not (%file-kind (%join folder "."))) (%file "folder" folder) t)))
    (values pathname missing)))

;;; File streams

(defun open (pathname &key (direction :input) (element-type 'character) (if-exists :error)
                        (if-does-not-exist (if (or (eq direction :input) (eq if-exists :append))
                                               :error
                                               (and (eq direction :output) :create)))
                        (external-format :default))
  "Return a stream that reads or writes the file."
  (let* ((path (%path pathname))
         (exists (%file-kind path))
         (text-p (or (eq element-type :default) (eq (%element-kind element-type) t)))
         (latin-p (%latin-1-p external-format)))
    (when (and (not exists) (eq if-does-not-exist :create) (not (eq direction :output)))
      (setq exists (%file "write" path "")))
    (cond ((not (%memq direction '(:input :output :probe)))
           (%unsupported (format nil "Opening a file with :DIRECTION ~s" direction)))
          ((and (not exists) (not (eq if-does-not-exist :create)))
           (and if-does-not-exist (%file-error path "it does not exist")))
          ((eq direction :output)
           (when (or latin-p (not text-p))
             (%unsupported "Writing a file in anything but UTF-8 text"))
           (%open-output path (if exists if-exists :create)))
          (t (let ((reply (%file "read" path)))
               (%make 'stream nil
                      (cond ((not text-p) (%reply-octets reply))
                            (latin-p (map 'string #'code-char (%reply-octets reply)))
                            (t (%reply-text reply)))
                      0 path nil (eq direction :input)))))))

(defun %open-output (path action)
  "The old contents stay until the stream is closed or finished, so an error loses nothing."
  (let ((operation (case action
                     ((nil) nil)
                     (:error (%file-error path "it already exists; use :if-exists :supersede"))
                     (:create (%file "write" path "") "add")
                     (:append "add")
                     ((:supersede :rename-and-delete :new-version) "write")
                     (t (%unsupported (format nil ":IF-EXISTS ~s" action))))))
    (and operation
         (%make 'stream (%object t) nil 0 path
                (lambda (stream last-p)
                  (when last-p
                    (%file (shiftf operation "add") path (%unsent stream))))
                t))))

(defmacro with-open-file ((variable pathname &rest options) &body body)
  "Run BODY with VARIABLE bound to a stream that OPEN makes, and close that afterwards."
  `(with-open-stream (,variable (open ,pathname ,@options)) ,@body))

(defun file-length (stream)
  "Return the size in octets of the file that STREAM is on."
  (when (output-stream-p stream)
    (finish-output stream))
  (let ((reply (%file "read" (namestring stream))))
    (if (%raw-p reply) (- (%size reply) 1) (%utf-8-size reply))))

(defun load (pathname &key verbose print (if-does-not-exist t) (external-format :default))
  "Run the forms in the file, and return true."
  (let ((in (if (streamp pathname)
                pathname
                (open (or (probe-file pathname) (probe-file (%join (%path pathname) ".lisp"))
                          pathname)
                      :if-does-not-exist (and if-does-not-exist :error)
                      :external-format external-format)))
        (*package* *package*))
    (when in
      (loop for form = (read in nil in) until (eq form in) do (eval form))
      t)))

;;; UIOP's helpers

(defun uiop:read-file-string (pathname &rest options)
  "Return the text of the file."
  (%rest-of (apply #'open pathname options)))

(defun uiop:read-file-lines (pathname &rest options)
  "Return the lines of the file."
  (%lines (apply #'uiop:read-file-string pathname options)))

(defun uiop:read-file-forms (pathname)
  "Return the forms in the file."
  (loop with in = (open pathname) for form = (read in nil in) until (eq form in) collect form))

(defun uiop:read-file-form (pathname)
  "Return the first form in the file."
  (read (open pathname)))

(defun uiop:slurp-stream-string (stream) "Return the rest of STREAM." (%rest-of (%input stream)))

(defun uiop:slurp-stream-lines (stream)
  "Return the rest of STREAM's lines."
  (%lines (%rest-of stream)))

(defun uiop:file-exists-p (pathname)
  "Return the pathname if it names a file."
  (and (eq (%file-kind (%path pathname)) :file) (probe-file pathname)))

(defun uiop:directory-exists-p (pathname)
  "Return the pathname if it names a folder."
  (and (eq (%file-kind (%path pathname)) :folder) (probe-file pathname)))

(defun uiop:directory-files (folder &optional (pattern "*"))
  "Return the files in FOLDER that match PATTERN."
  (remove-if-not #'pathname-name
                 (directory (%join (%as-folder (%path folder)) (namestring pattern)))))

(defun uiop:subdirectories (folder)
  "Return the folders in FOLDER."
  (directory (%join (%as-folder (%path folder)) "*/")))

(defun uiop:delete-file-if-exists (pathname)
  "Delete the file if there is one."
  (and (probe-file pathname) (delete-file pathname)))

(defun uiop:copy-file (from to)
  "Copy a UTF-8 text file."
  (let ((text (%file "read" (%path from))))
    (when (%raw-p text)
      (%unsupported "Copying or renaming a file that is not UTF-8 text"))
    (%file "write" (%path to) text)
    (values)))

(defun rename-file (from to)
  "Move a UTF-8 text file, by copying it."
  (let ((old (truename from)) (new (merge-pathnames to from)))
    (when (probe-file new)
      (%file-error (namestring new) "it already exists"))
    (uiop:copy-file from new)
    (delete-file from)
    (values new old (truename new))))

(defun alexandria:read-file-into-string (pathname &rest options)
  "Return the text of the file."
  (apply #'uiop:read-file-string pathname options))

(defun alexandria:write-string-into-file (string pathname &rest options)
  "Write STRING to the file."
  (with-open-stream (out (apply #'open pathname :direction :output options))
    (write-string string out)))
