;;;; Files and folders: finding, moving and deleting them. This needs --allow read or files.

(defun %path (designator)
  (let ((path (namestring designator)))
    (if (or (%starts-with-p "/" path) (%starts-with-p "~/" path))
        path
        (%join (directory-namestring *default-pathname-defaults*) path))))

(defun %file-error (path reason)
  (error '%simple-file-error :pathname (pathname path) :format-control "The file ~s: ~a"
                             :format-arguments (list (namestring path) reason)))

(defun %try-file (operation path &optional (bytes ""))
  "Do an OPERATION of door/files.rs. Return the reply, or NIL and the failure."
  (let ((reply (%door "files" operation (%listify path) bytes)))
    (if (%failure-p reply) (values nil reply) reply)))

(defun %file (operation path &optional (bytes ""))
  (multiple-value-bind (reply failure) (%try-file operation path bytes)
    (if failure (%file-error (%first-atom path) (second failure)) reply)))

(defun probe-file (pathname)
  "Return the real pathname of the file or folder, or NIL if there is none."
  (destructuring-bind (&optional path folder-p &rest more) (%try-file "status" (%path pathname))
    (and path (pathname (if folder-p (%as-folder path) path)))))

(defun truename (pathname)
  "Like PROBE-FILE, but the file must exist."
  (or (probe-file pathname) (%file-error pathname "it does not exist")))

(defun file-write-date (pathname)
  "Return the universal time at which the file was last written."
  (+ (third (%file "status" (%path pathname))) %unix-epoch))

(%deffamily ({kind} {what} {when}) ((file file when) (directory folder unless))
  (defun uiop:{kind}-exists-p (pathname)
    "Return the pathname if it names a {what}."
    (let ((found (probe-file pathname)))
      (and found ({when} (pathname-name found) found)))))

(defun delete-file (pathname)
  "Delete the file, and return true."
  (%file "delete" (%path pathname)))

(defun uiop:delete-file-if-exists (pathname)
  "Delete the file if there is one."
  (multiple-value-bind (done failure) (%try-file "delete" (%path pathname))
    (and (not (eq (first failure) :missing)) (or done (%file-error pathname (second failure))))))

(defun %transfer-file (operation from to)
  (multiple-value-bind (paths failure) (%try-file operation (list from to))
    (or paths
        (%file-error to (format nil "cannot ~a ~s to it: ~a" operation from (second failure))))))

(defun rename-file (from to)
  "Move a file. What the name TO lacks is taken from FROM, and so a relative one starts there."
  (let* ((new (merge-pathnames to (%path from)))
         (paths (%transfer-file "rename" (%path from) (namestring new))))
    (values new (pathname (first paths)) (pathname (second paths)))))

(defun uiop:rename-file-overwriting-target (from to) "Like RENAME-FILE." (rename-file from to))

(defun uiop:copy-file (from to)
  "Copy a file. A new copy takes its mode."
  (%transfer-file "copy" (%path from) (%path to))
  (values))

;;; Folders

(defun directory (pattern &key resolve-symlinks)
  "Return the files and folders that match PATTERN, in which *, ? and **/ are wild."
  (let* ((path (%path pattern))
         (wild (%scan "*?" path 0 (%size path)))
         (start (if wild (%folder-of (%slice path 0 wild)) path))
         (found (probe-file start)))
    (if (and found wild)
        (let ((parts (%split (%from path (%size start)) "/")))
          (mapcar #'pathname (sort (%matching-paths (namestring found) parts) #'string<)))
        (%listify found))))

(defun %matching-paths (folder parts)
  (let ((part (first parts)) (below (if (equal (first parts) "**") parts (rest parts))))
    (cond ((or (not part) (equal part "")) (list folder))
          (t (nconc (and (eq below parts) (%matching-paths folder (rest parts)))
                    (loop for (name folder-p link-p) in (%try-file "list" folder)
                          for path = (%join folder name (if folder-p "/" ""))
                          when (or (member part '("*" "*.*" "**") :test #'equal)
                                   (%glob-p part name))
                            nconc (cond ((not below) (list path))
                                        ((or (not folder-p) (and link-p (eq below parts))) nil)
                                        ;; A link may lead out of what is allowed.
                                        (link-p (ignore-errors (%matching-paths path below)))
                                        (t (%matching-paths path below)))))))))

(defun uiop:directory-files (folder &optional (pattern "*"))
  "Return the files in FOLDER that match PATTERN."
  (remove-if-not #'pathname-name
                 (directory (%join (%as-folder (namestring folder)) (namestring pattern)))))

(defun uiop:subdirectories (folder)
  "Return the folders in FOLDER."
  (directory (%join (%as-folder (namestring folder)) "*/")))

(defun ensure-directories-exist (pathname &key verbose)
  "Make the folders that PATHNAME lies in. The second value says whether any was missing."
  (values pathname (%file "folder" (%folder-of (%path pathname)))))

(defvar %*working-folder* nil "Where programs start, if that is not where the agent did.")

(defun %real-folder (path)
  (pathname (%as-folder (%file "place" path))))

(defun uiop:getcwd () "Return the working folder." (or %*working-folder* (%real-folder ".")))
(defun user-homedir-pathname (&optional host) "Return the user's home folder." (%real-folder "~/"))

(defmacro uiop:with-current-directory ((&optional folder) &body body)
  "Run BODY with FOLDER as the working folder, for files and for programs."
  `(let* ((%*working-folder* (%real-folder (%path (or ,folder "."))))
          (*default-pathname-defaults* %*working-folder*))
     ,@body))

(defun uiop:temporary-directory ()
  "Return the folder for temporary files: the system's, unless only another is allowed."
  (pathname (%as-folder (%file "scratch" ""))))
